	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_cmp_lt_u32_e32 vcc, v0, v1
	s_nop 1
	v_cndmask_b32_e32 v0, 7, v1, vcc
	s_setpc_b64 s[30:31]
