; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=early-cse -stop-after=early-cse < %s
declare void @use(...)
declare i32 @peek(ptr) memory(read) nounwind willreturn

define void @values(i32 %a, i32 %b, i1 %c) {
entry:
  %sum = add nuw i32 %a, %b
  %less = icmp ult i32 %a, %b
  %pick = select i1 %c, i32 %a, i32 %b
  call void (...) @use(i32 %sum, i32 %pick)
  br i1 %less, label %then, label %exit
then:
  %again = add i32 %b, %a
  %greater = icmp ugt i32 %b, %a
  %not = xor i1 %c, true
  %same = select i1 %not, i32 %b, i32 %a
  call void (...) @use(i32 %again, i1 %greater, i32 %same)
  br label %exit
exit:
  ret void
}

define void @memory(ptr %p, ptr %q, ptr %fixed) {
  %before = load i32, ptr %fixed, !invariant.load !{}
  store i32 1, ptr %p
  store i32 2, ptr %p
  %stored = load i32, ptr %p
  %first = call i32 @peek(ptr %q)
  %second = call i32 @peek(ptr %q)
  store i32 %second, ptr %q
  %changed = load i32, ptr %p
  store i32 %changed, ptr %p
  %after = load i32, ptr %fixed
  call void (...) @use(i32 %stored, i32 %first, i32 %changed, i32 %before, i32 %after)
  ret void
}
