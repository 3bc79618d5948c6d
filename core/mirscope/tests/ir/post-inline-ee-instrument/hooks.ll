; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=post-inline-ee-instrument -stop-after=post-inline-ee-instrument < %s
define void @plain() "instrument-function-entry-inlined"="mcount" {
  ret void
}
define void @informed(i1 %c) "instrument-function-entry-inlined"="__cyg_profile_func_enter" "instrument-function-exit-inlined"="__cyg_profile_func_exit" {
  br i1 %c, label %again, label %done
again:
  musttail call void @informed(i1 false)
  ret void
done:
  ret void
}
