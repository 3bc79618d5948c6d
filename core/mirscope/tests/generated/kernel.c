// A kernel with a loop, a branch, a call and a private array. Its callee has all four too, so both need a frame.

extern int weight(int);

__attribute__((noinline)) static int histogram_peak(const int *values, int count) {
  int bins[16] = {0};
  for (int i = 0; i < count; i++)
    bins[values[i] & 15] += values[i] > 0 ? weight(values[i]) : 1;
  return bins[count & 15];
}

__attribute__((amdgpu_kernel)) void peaks(int *out, const int *in, int count) {
  int lane = __builtin_amdgcn_workitem_id_x(), window[32];
  for (int i = 0; i < count; i++)
    window[i & 31] = in[lane + i];
  if (window[lane & 31] != 0)
    out[lane] = histogram_peak(window, count);
}
