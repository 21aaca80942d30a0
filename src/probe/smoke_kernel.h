// The probe runs this kernel to show that a GPU computes.
#pragma once

namespace gpuwhy::probe {

// gpuwhy_smoke(unsigned* data, unsigned n) adds each element's index to it.
// ISA 3.2 for sm_30 is older than driver 352, and PTX without a suffix serves every later GPU.
constexpr char kSmokePtx[] = R"(.version 3.2
.target sm_30
.address_size 64

.visible .entry gpuwhy_smoke(.param .u64 data, .param .u32 n)
{
  .reg .pred %p<1>;
  .reg .b32 %r<6>;
  .reg .b64 %rd<4>;

  ld.param.u32 %r0, [n];
  mov.u32 %r1, %ctaid.x;
  mov.u32 %r2, %ntid.x;
  mov.u32 %r3, %tid.x;
  mad.lo.s32 %r4, %r1, %r2, %r3;
  setp.ge.u32 %p0, %r4, %r0;
  @%p0 bra DONE;

  ld.param.u64 %rd0, [data];
  cvta.to.global.u64 %rd1, %rd0;
  mul.wide.u32 %rd2, %r4, 4;
  add.s64 %rd3, %rd1, %rd2;
  ld.global.u32 %r5, [%rd3];
  add.s32 %r5, %r5, %r4;
  st.global.u32 [%rd3], %r5;
DONE:
  ret;
}
)";

}  // namespace gpuwhy::probe
