; RUN: llc -mtriple=amdgcn -start-before=lowerswitch -stop-after=lowerswitch < %s

define i32 @clusters(i32 %x) {
entry:
  switch i32 %x, label %other [ i32 0, label %end  i32 1, label %end  i32 5, label %b  i32 6, label %b
                                i32 9, label %other  i32 -4, label %end ]
b:
  br label %end
other:
  br label %end
end:
  %r = phi i32 [ 1, %entry ], [ 1, %entry ], [ 2, %b ], [ 1, %entry ], [ 3, %other ]
  ret i32 %r
}

define i32 @no_default(i32 %x) {
entry:
  switch i32 %x, label %never [ i32 1, label %a  i32 4, label %b  i32 8, label %c  i32 12, label %a ]
a:
  ret i32 1
b:
  ret i32 2
c:
  ret i32 3
never:
  unreachable
}

define i32 @bounded_by_branch(i32 %x) {
entry:
  %small = icmp ult i32 %x, 3
  br i1 %small, label %choose, label %other
choose:
  %next = add i32 %x, 1
  switch i32 %next, label %other [ i32 1, label %a  i32 2, label %b  i32 3, label %b ]
a:
  ret i32 1
b:
  ret i32 2
other:
  ret i32 3
}

define void @only_default(i8 %x) {
entry:
  switch i8 %x, label %end [ i8 1, label %end ]
lost:
  switch i8 %x, label %end [ i8 2, label %lost ]
end:
  ret void
}
