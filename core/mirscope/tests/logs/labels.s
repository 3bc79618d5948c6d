	s_load_dwordx2 s[8:9], s[4:5], 0x0
	s_waitcnt lgkmcnt(0)
	s_branch .LBB0_0
	s_getpc_b64 s[0:1]
	s_add_u32 s0, s0, .Ltable@rel32@lo+4
	s_addc_u32 s1, s1, .Ltable@rel32@hi+12
	v_mov_b32_e32 v0, 0
	v_mov_b64_e32 v[2:3], s[0:1]
	global_store_dwordx2 v0, v[2:3], s[8:9]
	s_endpgm
