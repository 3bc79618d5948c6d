; CPU gfx942 -O2 until combining

; The select that takes the negation does not take the flags of the subtraction.
define float @negated_select(i1 %c, float %x) {
  %negated = fneg float %x
  %chosen = select i1 %c, float %negated, float -4.0
  %less = fsub ninf float %chosen, 1.0
  ret float %less
}
