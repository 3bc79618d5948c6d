; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=fix-irreducible -stop-after=fix-irreducible < %s

define i32 @two_entries(i1 %c, i32 %n) {
entry:
  br i1 %c, label %a, label %b
a:
  %x = phi i32 [ 0, %entry ], [ %y, %b ]
  %more = icmp slt i32 %x, %n
  br i1 %more, label %b, label %end
b:
  %from = phi i32 [ 5, %entry ], [ %x, %a ]
  %y = add i32 %from, 1
  br label %a
end:
  ret i32 %x
}

define void @from_asm(i1 %c) {
entry:
  callbr void asm "", "!i"() to label %a [label %b]
a:
  br i1 %c, label %b, label %end
b:
  br label %a
end:
  ret void
}
