; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -start-before=loop-reduce -stop-after=loop-reduce < %s

define void @lost_counter(ptr addrspace(3) %p, i64 %from, i32 %n) !dbg !3 {
entry:
  %start = trunc i64 %from to i32
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
    #dbg_value(i32 %i, !4, !DIExpression(), !5)
  %a = getelementptr i32, ptr addrspace(3) %p, i32 %i
  store i32 0, ptr addrspace(3) %a
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "lost_counter", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "i", scope: !3)
!5 = !DILocation(line: 2, scope: !3)
