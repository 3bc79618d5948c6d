; RUN: llc -mtriple=amdgcn -start-before=unreachableblockelim -stop-after=unreachableblockelim < %s

; The last value of a phi takes the place of one that goes, and a phi that is left with one value goes too.
define i32 @phis(i1 %c) {
entry:
  br i1 %c, label %left, label %end
lost:
  %loop = add i32 %loop, 1
  br i1 %c, label %left, label %end
left:
  %one = phi i32 [ 5, %entry ], [ %loop, %lost ]
  br label %end
end:
  %two = phi i32 [ %loop, %lost ], [ 1, %entry ], [ %one, %left ]
  ret i32 %two
}
