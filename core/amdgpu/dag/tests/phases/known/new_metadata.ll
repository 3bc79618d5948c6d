; CPU gfx942 -O1 until combining
define i32 @narrowed_range(ptr addrspace(1) %p) {
  %wide = load i64, ptr addrspace(1) %p, !range !0
  %low = trunc i64 %wide to i32
  %r = and i32 %low, 1023
  ret i32 %r
}

define i32 @merged_scopes(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %next = getelementptr i32, ptr addrspace(1) %p, i64 1
  store i32 1, ptr addrspace(1) %p, align 8, !alias.scope !{!2}, !noalias !{!3, !4}
  store i32 2, ptr addrspace(1) %next, !alias.scope !{!3}, !noalias !{!2, !4}
  %r = load i32, ptr addrspace(1) %q, !alias.scope !{!4}
  ret i32 %r
}

!0 = !{i64 0, i64 1000}
!1 = distinct !{!1}
!2 = distinct !{!2, !1}
!3 = distinct !{!3, !1}
!4 = distinct !{!4, !1}
