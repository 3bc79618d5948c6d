; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=separate-const-offset-from-gep -stop-after=separate-const-offset-from-gep < %s

declare void @use(i32 noundef, i32 noundef)

define i64 @f(i32 %a, i32 %b) {
  %sum = add nsw i32 %a, %b
  %difference = sub nsw i32 %a, %b
  call void @use(i32 %sum, i32 %difference)
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %commuted = add i64 %y, %x
  %same = sub i64 %x, %y
  %reversed = sub i64 %y, %x
  %m = xor i64 %commuted, %same
  %n = xor i64 %m, %reversed
  ret i64 %n
}
