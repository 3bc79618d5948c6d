; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=flattencfg -stop-after=flattencfg < %s

define void @and_chain(i32 %x, i32 %y, ptr %p) {
entry:
  %a = icmp sgt i32 %x, 0
  br i1 %a, label %second, label %end
second:
  %b = icmp sgt i32 %y, 0
  br i1 %b, label %then, label %end
then:
  store i32 1, ptr %p
  br label %end
end:
  ret void
}

; The second test is only turned round.
define void @inequalities(i32 %x, i32 %y, ptr %p) {
entry:
  %a = icmp ne i32 %x, 0
  br i1 %a, label %end, label %second
second:
  %b = icmp ne i32 %y, 0
  br i1 %b, label %end, label %then
then:
  store i32 1, ptr %p
  br label %end
end:
  ret void
}

define void @twin_ifs(i32 %x, i32 %y, ptr %p) {
entry:
  %a = icmp sgt i32 %x, 0
  br i1 %a, label %first, label %between
first:
  store i32 1, ptr %p
  br label %between
between:
  %b = icmp sgt i32 %y, 0
  br i1 %b, label %end, label %second
second:
  store i32 1, ptr %p
  br label %end
end:
  ret void
}
