	s_wait_loadcnt_dscnt 0x0
	s_wait_expcnt 0x0
	s_wait_samplecnt 0x0
	s_wait_bvhcnt 0x0
	s_wait_kmcnt 0x0
	scratch_store_b32 off, v200, s32        ; 4-byte Folded Spill
	v_add_f32 v0, v0, 2 ; a, b
	scratch_load_b32 v200, off, s32         ; 4-byte Folded Reload
	s_wait_loadcnt 0x0
	s_setpc_b64 s[30:31]
	s_load_b32 s12, s[4:5], 0x0
	v_mov_b32_e32 v31, v0
	s_mov_b64 s[10:11], s[6:7]
	s_mov_b64 s[6:7], s[2:3]
	s_add_nc_u64 s[8:9], s[4:5], 8
	s_getpc_b64 s[2:3]
	s_sext_i32_i16 s3, s3
	s_add_co_u32 s2, s2, leaf@rel32@lo+8
	s_add_co_ci_u32 s3, s3, leaf@rel32@hi+16
	s_mov_b64 s[4:5], s[0:1]
	s_mov_b32 s32, 0
	s_wait_kmcnt 0x0
	v_mov_b32_e32 v0, s12
	s_swappc_b64 s[30:31], s[2:3]
	s_getpc_b64 s[2:3]
	s_wait_alu depctr_sa_sdst(0)
	s_sext_i32_i16 s3, s3
	s_add_co_u32 s2, s2, outside@gotpcrel32@lo+12
	s_wait_alu depctr_sa_sdst(0)
	s_add_co_ci_u32 s3, s3, outside@gotpcrel32@hi+24
	s_getpc_b64 s[12:13]
	s_wait_alu depctr_sa_sdst(0)
	s_sext_i32_i16 s13, s13
	s_add_co_u32 s12, s12, .L.str@rel32@lo+12
	s_wait_alu depctr_sa_sdst(0)
	s_add_co_ci_u32 s13, s13, .L.str@rel32@hi+24
	s_load_b64 s[2:3], s[2:3], 0x0
	v_mov_b32_e32 v1, 0
	ds_store_b32 v1, v0
	v_dual_mov_b32 v0, s12 :: v_dual_mov_b32 v1, s13
	s_wait_kmcnt 0x0
	s_swappc_b64 s[30:31], s[2:3]
	s_endpgm
