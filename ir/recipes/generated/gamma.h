/* Written by tools/coefficients/generate from gamma.sollya. Do not edit. */
#ifndef IR_RECIPES_GENERATED_GAMMA_H
#define IR_RECIPES_GENERATED_GAMMA_H

#include "ir/recipes/pieces.h"

/* The pieces cover this range. */
static const double gamma_pieces_start = 0x1p-1;
static const double gamma_pieces_end = 0x1p3;

/* lgamma(a) / ((a - 1) (a - 2)). */
/* Relative error in exact arithmetic: 2^-28.6 in f32, 2^-57.0 in f64. */
static const ir_numbers lgamma_ratio_centres = {
    IR_LIST(0x1.2p1, 0x1.6p1, 0x1.ap1, 0x1.ep1, 0x1.2p2, 0x1.6p2, 0x1.ap2, 0x1.ep2, 0x1.2p-1, 0x1.6p-1,
            0x1.ap-1, 0x1.ep-1, 0x1.2p0, 0x1.6p0, 0x1.ap0, 0x1.ep0),
    IR_LIST(0x1.2p1, 0x1.6p1, 0x1.ap1, 0x1.ep1, 0x1.2p2, 0x1.6p2, 0x1.ap2, 0x1.ep2, 0x1.2p-1, 0x1.6p-1,
            0x1.ap-1, 0x1.ep-1, 0x1.2p0, 0x1.6p0, 0x1.ap0, 0x1.ep0),
};
static const ir_numbers lgamma_ratio_heads = {
    IR_LIST(0x1.992dfcp-2, 0x1.72c20ap-2, 0x1.54b71p-2, 0x1.3c5d0cp-2, 0x1.1f2844p-2, 0x1.01521cp-2,
            0x1.d4900ep-3, 0x1.af9e74p-3, 0x1.756596p-1, 0x1.58f538p-1, 0x1.425596p-1, 0x1.2fb56p-1,
            0x1.18fa24p-1, 0x1.013d86p-1, 0x1.dcfd34p-2, 0x1.be5346p-2),
    IR_LIST(0x1.992dfc9539d9bp-2, 0x1.72c2097ce3928p-2, 0x1.54b70fd4d44ecp-2, 0x1.3c5d0bbb36d3ap-2,
            0x1.1f2843dd9ba53p-2, 0x1.01521b622d78bp-2, 0x1.d4900dd4e6304p-3, 0x1.af9e7469da60ap-3,
            0x1.75659640c7518p-1, 0x1.58f53767cb43p-1, 0x1.4255956f9953ep-1, 0x1.2fb55f60ad541p-1,
            0x1.18fa23339f753p-1, 0x1.013d8539b967ap-1, 0x1.dcfd339a88006p-2, 0x1.be5346f51a23p-2),
};
static const ir_numbers lgamma_ratio_terms = {
    IR_LIST(0x1.2a73b4p-27, -0x1.0638dap-27, -0x1.595d8ap-29, -0x1.1324b2p-28, -0x1.1322d6p-29,
            -0x1.3ba50ep-27, -0x1.58ce7ep-30, 0x1.a76982p-29, 0x1.031d46p-27, -0x1.30697ap-26,
            -0x1.20cd58p-26, -0x1.3ea558p-26, -0x1.98c116p-26, -0x1.8c8d3p-26, -0x1.95dffep-28,
            0x1.ea3446p-27, -0x1.5fc49ap-4, -0x1.0d3a38p-4, -0x1.adcea8p-5, -0x1.619ba2p-5, -0x1.12f652p-5,
            -0x1.9f4ba4p-6, -0x1.47acdp-6, -0x1.0ad896p-6, -0x1.021418p-1, -0x1.92432cp-2, -0x1.465b7cp-2,
            -0x1.108372p-2, -0x1.b0711cp-3, -0x1.4e6fcap-3, -0x1.0d794ap-3, -0x1.bf347p-4, 0x1.9dff2cp-6,
            0x1.06a6dep-6, 0x1.66e19ep-7, 0x1.027e5ep-7, 0x1.5377bep-8, 0x1.a9c66ep-9, 0x1.1fd2a4p-9,
            0x1.9aa24ap-10, 0x1.1bd806p-1, 0x1.6cf226p-2, 0x1.f88cdap-3, 0x1.6f64c2p-3, 0x1.e9e51p-4,
            0x1.3911f4p-4, 0x1.aebb0cp-5, 0x1.384cbp-5, -0x1.155452p-7, -0x1.21a056p-8, -0x1.50b98cp-9,
            -0x1.a696bap-10, -0x1.d1c52ep-11, -0x1.e21216p-12, -0x1.15cfccp-12, -0x1.59c7cp-13,
            -0x1.717a9cp-1, -0x1.866a5ap-2, -0x1.ca4086p-3, -0x1.21f79ep-3, -0x1.434302p-4, -0x1.53551p-5,
            -0x1.8c653p-6, -0x1.f3c9dap-7, 0x1.8e92e6p-9, 0x1.558974p-10, 0x1.50f17ap-11, 0x1.6f8338p-12,
            0x1.52f078p-13, 0x1.2080ecp-14, 0x1.1ab4bcp-15, 0x1.324982p-16, 0x1.048d2cp0, 0x1.c4456p-2,
            0x1.c27454p-3, 0x1.ef1a1ap-4, 0x1.cd0718p-5, 0x1.8cd7aep-6, 0x1.88f1aep-7, 0x1.ae0a7ep-8,
            -0x1.3025aep-10, -0x1.a8c08ap-12, -0x1.61fb0ep-13, -0x1.4e78dap-14, -0x1.047f0ap-15,
            -0x1.69fa2ep-17, -0x1.2c1c4ep-18, -0x1.1a1086p-19, -0x1.870a0ap0, -0x1.152ff6p-1, -0x1.d3071ap-3,
            -0x1.bceeb8p-4, -0x1.5dc29p-5, -0x1.eaf14ap-7, -0x1.9a97fcp-8, -0x1.8512p-9, 0x1.d623c8p-12,
            0x1.0ccefep-13, 0x1.7b6862p-15, 0x1.36f598p-16, 0x1.945fa6p-18, 0x1.cc96b6p-20, 0x1.43c29cp-21,
            0x1.083fecp-22, 0x1.299f3cp1, 0x1.5a3ea2p-1, 0x1.eed2c8p-3, 0x1.995a6p-4, 0x1.0cdfb2p-5,
            0x1.355d98p-7, 0x1.b667aap-9, 0x1.685906p-10),
    IR_LIST(0x1.d6406e4097f58p-58, 0x1.54755b525104ap-56, 0x1.c287b4560bbb1p-57, -0x1.10e9c72d50bc5p-56,
            -0x1.a4aecca316439p-59, -0x1.2c7b812a8226ap-58, -0x1.f762c6594af89p-57, 0x1.f8b15fe5421b4p-59,
            0x1.879f3d04bce0cp-55, 0x1.d65c9e90e057ep-58, -0x1.d48b87787621cp-55, 0x1.e038dd646838dp-55,
            -0x1.9050eac412b6ap-58, -0x1.f9c0e39f8df87p-55, -0x1.9b88088007059p-56, -0x1.04ea1d6d7833p-59,
            -0x1.5fc498795de96p-4, -0x1.0d3a377b6e721p-4, -0x1.adcea6e1f2543p-5, -0x1.619ba2ea4372bp-5,
            -0x1.12f6517296759p-5, -0x1.9f4ba29bfc2edp-6, -0x1.47acd07fd09aep-6, -0x1.0ad8960869b1fp-6,
            -0x1.021417305dbadp-1, -0x1.92432b2c840fp-2, -0x1.465b7cded72f5p-2, -0x1.10837103fb804p-2,
            -0x1.b0711b5caafdfp-3, -0x1.4e6fc9adb1f54p-3, -0x1.0d79494357498p-3, -0x1.bf346f5de0ad4p-4,
            0x1.9dff298b2095ep-6, 0x1.06a6ddd8fb031p-6, 0x1.66e19eabbf747p-7, 0x1.027e5ea2e7681p-7,
            0x1.5377bc89b38dcp-8, 0x1.a9c66da2499c2p-9, 0x1.1fd2a322968c6p-9, 0x1.9aa249398daf1p-10,
            0x1.1bd803ceb6e13p-1, 0x1.6cf2257efcff5p-2, 0x1.f88cd9b6cd3d2p-3, 0x1.6f64c2c766a9bp-3,
            0x1.e9e50dcc1e95fp-4, 0x1.3911f425318ap-4, 0x1.aebb0c81e5094p-5, 0x1.384caef1e460ep-5,
            -0x1.155963451c816p-7, -0x1.21a2b60f1648bp-8, -0x1.50baf74ade676p-9, -0x1.a697bbce79957p-10,
            -0x1.d1cdeab6508aep-11, -0x1.e21629ca4fa37p-12, -0x1.15d1037b82fd3p-12, -0x1.59c89b46dda38p-13,
            -0x1.7180ec8b385bap-1, -0x1.866d5df6ec051p-2, -0x1.ca425a056b4a8p-3, -0x1.21f846c165d8fp-3,
            -0x1.4348c4d3c9d3fp-4, -0x1.5357c893b0bffp-5, -0x1.8c66d24dc2b86p-6, -0x1.f3cb040748f2bp-7,
            0x1.8e9b025bbc7e9p-9, 0x1.558c905fc6fbdp-10, 0x1.50f30d78c1612p-11, 0x1.6f8430f2e179ap-12,
            0x1.52f77b7ead628p-13, 0x1.20839a758936ap-14, 0x1.1ab6168d8d2fap-15, 0x1.324a575cc9891p-16,
            0x1.04922a204cc5cp0, 0x1.c449477084e0cp-2, 0x1.c27654ea69983p-3, 0x1.ef1b5afb3c996p-4,
            0x1.cd104346e0f21p-5, 0x1.8cdb39b341adep-6, 0x1.88f37b6d046ccp-7, 0x1.ae0b9be13b08ap-8,
            -0x1.2b1a505b7ae9cp-10, -0x1.a405795ed682ep-12, -0x1.5f26c76ac2c36p-13, -0x1.4c75cfd9cdc05p-14,
            -0x1.002514174c47cp-15, -0x1.65e917afbb7dep-17, -0x1.29afa91084b19p-18, -0x1.18589cad5124bp-19,
            -0x1.80be971535ad5p0, -0x1.122dd41a9a924p-1, -0x1.cf60eac2e9503p-3, -0x1.ba4f50f21addcp-4,
            -0x1.580598a5aca33p-5, -0x1.e585647369c5ep-7, -0x1.9755f4418bd9ep-8, -0x1.82bef48fca5f4p-9,
            0x1.ce0fe3a67dec7p-12, 0x1.09b50a144cf5bp-13, 0x1.78447223e6046p-15, 0x1.3505edde59e9cp-16,
            0x1.8d63869fe2939p-18, 0x1.c73e59ef1548bp-20, 0x1.410fb8de26d17p-21, 0x1.069718b0e85e9p-22,
            0x1.24a6b5666e3f8p1, 0x1.5659497eb610ep-1, 0x1.ead11f30963f8p-3, 0x1.96da71043b4dap-4,
            0x1.084e464bada1ap-5, 0x1.31d3c4b165dd3p-7, 0x1.b2cd23b0324cdp-9, 0x1.661e03b60a87fp-10,
            -0x1.6c4b7a7efc415p-13, -0x1.5715464b7c144p-15, -0x1.9b5a635ea95b4p-17, -0x1.24f6a75e2720bp-18,
            -0x1.3a3b2ffb6945dp-20, -0x1.26eaf75982c71p-22, -0x1.607c632eda44fp-24, -0x1.f47063bf39c0ep-26,
            -0x1.c6bea732d27bep1, -0x1.b46e6c3c471c5p-1, -0x1.0952695bb1d4bp-2, -0x1.7df043dfcaf36p-4,
            -0x1.9e756871af674p-6, -0x1.89356e26c7fb1p-8, -0x1.d9b603896227bp-10, -0x1.527a91e615bc1p-11,
            0x1.2399d4734f491p-14, 0x1.c1c258aa59f59p-17, 0x1.c88a2f525eb63p-19, 0x1.19e995e918c6p-20,
            0x1.f844c577f41bcp-23, 0x1.838f9c0bf04a3p-25, 0x1.88546e6d81475p-27, 0x1.e33e2928fd73fp-29,
            0x1.670065ce95424p2, 0x1.1a8b8cb1fbb62p0, 0x1.2343ab55e5efp-2, 0x1.6c0047658a86bp-4,
            0x1.49db95ac79028p-6, 0x1.0096137420882p-8, 0x1.05f4169a0a7c4p-10, 0x1.44c72870edca8p-12,
            -0x1.d844c6dcbe4d5p-16, -0x1.2a42cf0fb6e25p-18, -0x1.0051790b80c91p-20, -0x1.12726b4879633p-22,
            -0x1.9947764f6856ep-25, -0x1.0184621bf4a6bp-27, -0x1.b974dbad49dedp-30, -0x1.d79aa11dbfd24p-32,
            -0x1.1efdb01b96e7fp3, -0x1.7251392c681cp0, -0x1.4391ce6898e19p-2, -0x1.5efd7047a3c8fp-4,
            -0x1.0991f2857eb28p-6, -0x1.52b96f73afd72p-9, -0x1.250cfadf0d5aap-11, -0x1.3b3d6ad435c9dp-13,
            0x1.81b8a1cd5d9b9p-17, 0x1.8f258f6f63b7p-20, 0x1.22739cb21cdd7p-22, 0x1.0da4e3dcd07e3p-24,
            0x1.4f0dea013beb4p-27, 0x1.593bc57beb725p-30, 0x1.f513b8688344fp-33, 0x1.d032d7f3cf0e9p-35,
            0x1.cf42cdfeb551dp3, 0x1.ea0656806cd56p0, 0x1.6adf3a1cbe624p-2, 0x1.559d351d5c9fdp-4,
            0x1.af556bb6387eep-7, 0x1.c31f3a89088d3p-10, 0x1.4ac6fa71e238ep-12, 0x1.34bf322cc82abp-14,
            -0x1.3d8b841a2671p-18, -0x1.0d241cc06f287p-21, -0x1.4ba671fdcd691p-24, -0x1.0af22236d8aecp-26,
            -0x1.1484b2aef3d1bp-29, -0x1.d26619918df4bp-33, -0x1.1e7f18b4c8fe4p-35, -0x1.cc3992a4d9815p-38,
            -0x1.793e195cd424bp4, -0x1.46ef4385cd2b4p1, -0x1.9a3ac7aa8ced1p-2, -0x1.4f1867465ed78p-4,
            -0x1.61225681dfb9ep-7, -0x1.2eb775f72a23ep-10, -0x1.782923297bac1p-13, -0x1.30a2a7631f862p-15,
            0x1.116d24a773a89p-19, 0x1.76c3d2ad4b64dp-23, 0x1.8426c742ce92ap-26, 0x1.0da324c80463bp-28,
            0x1.dd91ff0bccb4ep-32, 0x1.455a60fbd836ap-35, 0x1.4fcc8ed6aeeffp-38, 0x1.d17832caeb547p-41,
            0x1.4164ebddca20ap5, 0x1.c28bcb9009ddp1, 0x1.db6c07573097cp-2, 0x1.4f6381106fe5dp-4,
            0x1.2e5b06118ae7dp-7, 0x1.a366eb8ee4b5ap-11, 0x1.b65a29e6570f8p-14, 0x1.3299976625dc2p-16,
            -0x1.c7665537b10ep-21, -0x1.ff3aaacaa8ddfp-25, -0x1.c05676e364fd4p-28, -0x1.0e0a495917bddp-30,
            -0x1.8ed2b4c2d5aeep-34, -0x1.bcb3be6dae839p-38, -0x1.846e358b6b1a2p-41, -0x1.d2b82efb0a402p-44,
            -0x1.093e6c5e66a73p6, -0x1.307eac0a71396p2, -0x1.101d40393de69p-1, -0x1.4d056ddc68886p-4,
            -0x1.f517ec58a904p-8, -0x1.1cbaef4000092p-11, -0x1.f8378c9764dddp-15, -0x1.31f3e56cdb21fp-17),
};
static const ir_graded_pieces lgamma_ratio = {0, &lgamma_ratio_centres, &lgamma_ratio_heads,
                                              &lgamma_ratio_terms};

/* lgamma(a) = (a - 1/2) (log(a) - 1) + constant + series(1 / a^2) / a, past the pieces. */
/* Relative error in exact arithmetic: 2^-21.5 in f32, 2^-50.8 in f64. */
static const ir_numbers stirling_series = {
    IR_LIST(0x1.55554ep-4, -0x1.6a7ad8p-9),
    IR_LIST(0x1.5555555555553p-4, -0x1.6c16c16bb630dp-9, 0x1.a019fd3406f01p-11, -0x1.380ebd7243e93p-11,
            0x1.b6fa4852c5f71p-11, -0x1.b1382377d788bp-10),
};
static const ir_number stirling_constant = {0x1.acfe3ap-2, 0x1.acfe390c97d69p-2};

/* Above this, lgamma overflows. */
static const ir_number lgamma_limit = {0x1.895f1ap121, 0x1.754d9278b51a7p1014};

/* log(pi f / sin(pi f)) = f^2 (head + series(f^2)), for |f| up to 1/2. */
/* Relative error in exact arithmetic: 2^-28.8 in f32, 2^-58.4 in f64. */
static const ir_numbers log_sine_series = {
    IR_LIST(0x1.7501ap-27, 0x1.151306p-1, 0x1.5b4f0ap-2, 0x1.ff7a74p-3, 0x1.b6a08ep-3, 0x1.72eacep-4,
            0x1.54915p-2),
    IR_LIST(0x1.1f802e572cf86p-55, 0x1.151322ac7d83cp-1, 0x1.5b40cb100dfd7p-2, 0x1.010b36aeb2f89p-2,
            0x1.9a01e3eaf2fc3p-3, 0x1.556ac7ab0a8c5p-3, 0x1.24983b04df70ap-3, 0x1.ffd5ade9e1435p-4,
            0x1.c91924bb770d8p-4, 0x1.89630a1bc72b6p-4, 0x1.d2b6e138a11c1p-4, -0x1.61e023b84fc34p-7,
            0x1.59681d260902p-2, -0x1.840cd07d8f728p-2, 0x1.dd93d56e6d44fp-2),
};
static const ir_number log_sine_series_head = {0x1.a51a66p0, 0x1.a51a6625307d3p0};

/* The positive zero of digamma, in two parts. */
static const ir_numbers digamma_root = {
    IR_LIST(0x1.762d86p0, 0x1.ab5f2p-27),
    IR_LIST(0x1.762d86356be3fp0, 0x1.b86a722197829p-54),
};

/* digamma(a) / (a - root). */
/* Relative error in exact arithmetic: 2^-27.2 in f32, 2^-56.7 in f64. */
static const ir_numbers digamma_ratio_centres = {
    IR_LIST(0x1.2p1, 0x1.6p1, 0x1.ap1, 0x1.ep1, 0x1.2p2, 0x1.6p2, 0x1.ap2, 0x1.ep2, 0x1.2p-1, 0x1.6p-1,
            0x1.ap-1, 0x1.ep-1, 0x1.2p0, 0x1.6p0, 0x1.ap0, 0x1.ep0),
    IR_LIST(0x1.2p1, 0x1.6p1, 0x1.ap1, 0x1.ep1, 0x1.2p2, 0x1.6p2, 0x1.ap2, 0x1.ep2, 0x1.2p-1, 0x1.6p-1,
            0x1.ap-1, 0x1.ep-1, 0x1.2p0, 0x1.6p0, 0x1.ap0, 0x1.ep0),
};
static const ir_numbers digamma_ratio_heads = {
    IR_LIST(0x1.73d618p-1, 0x1.456ed4p-1, 0x1.2328b2p-1, 0x1.0894cap-1, 0x1.d414dep-2, 0x1.988576p-2,
            0x1.6c645ep-2, 0x1.4a22bp-2, 0x1.df969p0, 0x1.9f5654p0, 0x1.715f3ap0, 0x1.4e928cp0, 0x1.277046p0,
            0x1.0211b8p0, 0x1.cd9d88p-1, 0x1.a3b07ep-1),
    IR_LIST(0x1.73d61824db15p-1, 0x1.456ed4709547fp-1, 0x1.2328b265d0afap-1, 0x1.0894ca60bcdd2p-1,
            0x1.d414de2a1bd59p-2, 0x1.9885758262b9ap-2, 0x1.6c645d8818b46p-2, 0x1.4a22b0eb36b4bp-2,
            0x1.df968fe0029f6p0, 0x1.9f56531b62dbfp0, 0x1.715f39254261ap0, 0x1.4e928baf0803fp0,
            0x1.277046912a697p0, 0x1.0211b8470c9dp0, 0x1.cd9d88c399e19p-1, 0x1.a3b07e045f71ep-1),
};
static const ir_numbers digamma_ratio_terms = {
    IR_LIST(0x1.26d8a8p-28, 0x1.c2552p-27, 0x1.9742bep-27, 0x1.82f374p-27, 0x1.50deacp-29, -0x1.f6751ap-28,
            -0x1.df9d2ep-28, 0x1.d66d6ap-27, -0x1.ffd60ap-28, -0x1.c93a48p-25, -0x1.b57b3cp-25,
            -0x1.43dffp-26, 0x1.2254d2p-25, 0x1.1c3274p-26, 0x1.8733c4p-26, 0x1.17dc76p-31, -0x1.b6cc96p-3,
            -0x1.3ace5p-3, -0x1.de63fp-4, -0x1.7a6d08p-4, -0x1.18ec5ap-4, -0x1.94e7d6p-5, -0x1.3438b8p-5,
            -0x1.e7ce38p-6, -0x1.354ec8p1, -0x1.abf6fcp0, -0x1.3c7364p0, -0x1.ea6d34p-1, -0x1.6404acp-1,
            -0x1.f757b4p-2, -0x1.7aa64ap-2, -0x1.297b64p-2, 0x1.4422f8p-4, 0x1.796a0ep-5, 0x1.e2f448p-6,
            0x1.4a2d0ap-6, 0x1.97bb5p-7, 0x1.e0b94p-8, 0x1.35f9c8p-8, 0x1.a9e57ep-9, 0x1.fd0a2ap1,
            0x1.1b4aeep1, 0x1.5d4b9cp0, 0x1.cf3126p-1, 0x1.13c7a6p-1, 0x1.39d548p-2, 0x1.8ab0dap-3,
            0x1.0a49bap-3, -0x1.0434cp-5, -0x1.eae3c4p-7, -0x1.07eeeap-7, -0x1.373eccp-8, -0x1.3ebabep-9,
            -0x1.32632p-10, -0x1.4dc50ap-11, -0x1.8d2eb4p-12, -0x1.ba3da4p2, -0x1.8f55bcp1, -0x1.9d2082p0,
            -0x1.d6f958p-1, -0x1.ce1e2ep-2, -0x1.a8cc2p-3, -0x1.bf421cp-4, -0x1.033a7ap-4, 0x1.b33c3ep-7,
            0x1.4cbe1ep-8, 0x1.2c9e96p-9, 0x1.31987ep-10, 0x1.03487ap-11, 0x1.95d898p-13, 0x1.74fad8p-14,
            0x1.7ff6cep-15, 0x1.86383p3, 0x1.1f219cp2, 0x1.f474e4p0, 0x1.ec285p-1, 0x1.8f981ep-2,
            0x1.29db7p-3, 0x1.073628p-4, 0x1.068986p-5, -0x1.7c405ap-8, -0x1.d46f5p-10, -0x1.62517ep-11,
            -0x1.35c11ap-12, -0x1.b90a6p-14, -0x1.16f8dep-15, -0x1.aea784p-17, -0x1.7e6262p-18, -0x1.61a0c4p4,
            -0x1.a5eaf2p2, -0x1.351f72p1, -0x1.06186ep0, -0x1.66165p-2, -0x1.af07a8p-4, -0x1.3f1588p-5,
            -0x1.119ac4p-6, 0x1.49dabp-9, 0x1.4a28aep-11, 0x1.a4252p-13, 0x1.3cc8bp-14, 0x1.75d438p-16,
            0x1.80c254p-18, 0x1.f49d9cp-20, 0x1.802b76p-21, 0x1.3a1174p5, 0x1.3254fap3, 0x1.7b6234p1,
            0x1.166246p0, 0x1.3c2d2p-2, 0x1.362fa4p-4, 0x1.83016ap-6, 0x1.1e6bacp-7),
    IR_LIST(-0x1.366163f8e3c2fp-55, -0x1.79f876f9c1bcap-55, 0x1.2c5b186014efcp-55, -0x1.6caffcf8cb5a7p-56,
            -0x1.6dd512ae00664p-56, 0x1.eae897b4032p-56, 0x1.d00e18fa83527p-59, -0x1.bee1db9d5275fp-56,
            -0x1.d74637797e39ap-55, 0x1.927d65a569fe1p-54, 0x1.13cf196be164p-56, -0x1.1c6ee3541e784p-54,
            -0x1.d799c2a6002f5p-54, 0x1.59ce6020d6f3fp-56, -0x1.b3b7dba78e268p-60, -0x1.218b9ec873461p-55,
            -0x1.b6cc92a4e98a5p-3, -0x1.3ace4e5e581b7p-3, -0x1.de63f0064ceb5p-4, -0x1.7a6d07dba7661p-4,
            -0x1.18ec5734b244p-4, -0x1.94e7d56a352f9p-5, -0x1.3438b6dc739a3p-5, -0x1.e7ce3867ae7fep-6,
            -0x1.354ec5259e57p1, -0x1.abf6f9e982e17p0, -0x1.3c73645ad1d39p0, -0x1.ea6d32ffdcab5p-1,
            -0x1.6404a8c08f73p-1, -0x1.f757b21d47f16p-2, -0x1.7aa649cce5859p-2, -0x1.297b63c4fae23p-2,
            0x1.4422f4a620a1ep-4, 0x1.796a0cb9d41bcp-5, 0x1.e2f4482eb66ebp-6, 0x1.4a2d0a2bf1759p-6,
            0x1.97bb4c3f4228p-7, 0x1.e0b93f1499fffp-8, 0x1.35f9c845484a4p-8, 0x1.a9e57ce63d91p-9,
            0x1.fd0a23169cdc8p1, 0x1.1b4aed8a735b5p1, 0x1.5d4b9adb1e83p0, 0x1.cf31261012e5bp-1,
            0x1.13c7a370c679bp-1, 0x1.39d54637b1db8p-2, 0x1.8ab0d9438dfacp-3, 0x1.0a49baa9da9a7p-3,
            -0x1.043c9fb4c0255p-5, -0x1.eaea2eb36d9c3p-7, -0x1.07f0a1c318a05p-7, -0x1.373feab32b007p-8,
            -0x1.3ec37e7359592p-9, -0x1.3266c98ddedebp-10, -0x1.4dc70c849f497p-11, -0x1.8d300920283e5p-12,
            -0x1.ba4ce2318ffb9p2, -0x1.8f5bd1b645d3dp1, -0x1.9d23b08c9b959p0, -0x1.d6fb5f051df27p-1,
            -0x1.ce2d78c1b0a64p-2, -0x1.a8d240c3cbb0ep-3, -0x1.bf4556b33b4b6p-4, -0x1.033b816289bcdp-4,
            0x1.b34a189f27e7fp-7, 0x1.4cc2b7369cb8bp-8, 0x1.2ca0a8dc3dc69p-9, 0x1.3199a963225ap-10,
            0x1.035009634dbbap-11, 0x1.95ddbf99c2fe5p-13, 0x1.74fd3a194632ep-14, 0x1.7ff82b5d8bc67p-15,
            0x1.8645ba66249edp3, 0x1.1f2607d5b6e32p2, 0x1.f478ce435b4a2p0, 0x1.ec2a77ae89827p-1,
            0x1.8fa5b055fb148p-2, 0x1.29dfe12825d53p-3, 0x1.0738222bc7a0fp-4, 0x1.068a9e9763544p-5,
            -0x1.7468d9de07c78p-8, -0x1.ce0947158f322p-10, -0x1.5ee3008fce846p-11, -0x1.33851e38d7b26p-12,
            -0x1.b0544f669ec3p-14, -0x1.135121655d3dfp-15, -0x1.aaa43596b7c5bp-17, -0x1.7bb8a54439d44p-18,
            -0x1.5a0b308f0afc6p4, -0x1.9fdaea7539537p2, -0x1.31f1bbecaf313p1, -0x1.0412f70b6b80bp0,
            -0x1.5e79c79c889adp-2, -0x1.a8ec3c70cbe7bp-4, -0x1.3bdd9fa3025a2p-5, -0x1.0f8b7d7c8cfb3p-6,
            0x1.42f551253382ep-9, 0x1.45937d7a5b862p-11, 0x1.a000dd06b1305p-13, 0x1.3a74ad0dde773p-14,
            0x1.6e4ce88c937f1p-16, 0x1.7b9dbcbbee0e1p-18, 0x1.efdb3ceab2d7ep-20, 0x1.7d70c38f19cc3p-21,
            0x1.3353ca34f6e1p5, 0x1.2dec885e65b0ap3, 0x1.777941c8fb366p1, 0x1.143ad59aea2f7p0,
            0x1.356c2e4ca2a16p-2, 0x1.31c2628423673p-4, 0x1.7f10ac302e773p-6, 0x1.1c3d6252289bdp-7,
            -0x1.1a7274fa3d322p-10, -0x1.cf4e5227f869p-13, -0x1.f268842d07675p-15, -0x1.451a9ebc64e4bp-16,
            -0x1.39e9b3ba9bfd6p-18, -0x1.08c188da90831p-20, -0x1.237ccb1e2eb59p-22, -0x1.838dbc00b8d26p-24,
            -0x1.111898ed89d14p6, -0x1.b6dd13c042d82p3, -0x1.cd8bb9ccee9bbp1, -0x1.260ddb262bcf2p0,
            -0x1.1215ff35228ebp-2, -0x1.ba1b54f918332p-5, -0x1.d35ab34fb6f24p-7, -0x1.2ba64389b64f2p-8,
            0x1.f0b82085c4627p-12, 0x1.4bcda03b2da65p-14, 0x1.2cbfabe29ce51p-16, 0x1.52be8489e7438p-18,
            0x1.0f40f87810109p-20, 0x1.7478efa3c1ec7p-23, 0x1.59ac00a7e35cep-25, 0x1.8d2b313e6e4a8p-27,
            0x1.e5744e228acap6, 0x1.3f1641dfd2d75p4, 0x1.1bdf4fbfd7796p2, 0x1.395bdeb5e0509p0,
            0x1.e66384c99a6f7p-3, 0x1.407508f9f6d2bp-5, 0x1.1e17e07f67c1p-7, 0x1.3d442ca830a48p-9,
            -0x1.b6519292efc9p-13, -0x1.dd60b8c4cd67ap-16, -0x1.6cd50167e5301p-18, -0x1.62f60c61c917p-20,
            -0x1.d7ad26d9f6821p-23, -0x1.07b773a46bfbfp-25, -0x1.9caa5acb0d6d8p-28, -0x1.99c1a041601edp-30,
            -0x1.af7f84c520fe1p7, -0x1.d01343c0183e7p4, -0x1.5d4bce3907322p2, -0x1.4e18dcbe1fb6ep0,
            -0x1.aff057b1eb1ffp-3, -0x1.d13b72b91cbdap-6, -0x1.5efe50aa46a49p-8, -0x1.50d3080bb0771p-10,
            0x1.83665dafa371ep-14, 0x1.585dd9dc4a346p-17, 0x1.bc25351433dc5p-20, 0x1.757ac26b0d3edp-22,
            0x1.9bb5ca7ab7c6ap-25, 0x1.77335d8496d4ep-28, 0x1.ef2651e6112f8p-31, 0x1.a8f5bf6189a75p-33,
            0x1.7f4134b131b7fp8, 0x1.516146c682e76p5, 0x1.adc843a9252bcp2, 0x1.644204678fee7p0,
            0x1.7f7661fd2015p-3, 0x1.51de3bf5deap-6, 0x1.af141b45305a7p-9, 0x1.6629035838526p-11,
            -0x1.57323ffc5e96p-15, -0x1.f216e418d642fp-19, -0x1.0f21a7cb55a42p-21, -0x1.8a3c1344941d9p-24,
            -0x1.68ecb1df7472p-27, -0x1.0c0e12abfea59p-30, -0x1.2a5ac89a0971ap-33, -0x1.baaa5f54564ep-36,
            -0x1.54ab4ce085ad9p9, -0x1.eab9c1b4f728fp5, -0x1.0877f4e4dfc95p3, -0x1.7bf7e6f1f70abp0,
            -0x1.54c45a8fbf957p-3, -0x1.eb2324aff6a65p-7, -0x1.08f69b768b877p-9, -0x1.7d4b6b1924baap-12,
            0x1.3e118df215ca1p-16, 0x1.737886a86089p-20, 0x1.52a6636b69e4fp-23, 0x1.a7a6311a2d5bp-26,
            0x1.4b6299bda8b79p-29, 0x1.8b6b57ac8202fp-33, 0x1.7030e6844610dp-36, 0x1.d5d01500e7012p-39,
            0x1.3c7df6385d41cp10, 0x1.6f84f77a88c76p6, 0x1.4c604cb23a0fp3, 0x1.9baec6de16cd9p0,
            0x1.3c89e7f3f92f9p-3, 0x1.6fb1d31fd6a6dp-7, 0x1.4cc1b4b1993f2p-10, 0x1.9c9cf1b3d01b3p-13,
            -0x1.1a4a857ba9d8ap-17, -0x1.0d60cdccf9a58p-21, -0x1.9eecc7f0190fep-25, -0x1.c1157b88314b3p-28,
            -0x1.24008e13f422ep-31, -0x1.1c26cee460ep-35, -0x1.be7e73a9ae2b2p-39, -0x1.ec946a309fe99p-42,
            -0x1.19537a0140f0ep11, -0x1.0b493aced177bp7, -0x1.99130fdda9b57p3, -0x1.b71e1a93a8a73p0,
            -0x1.195919c04e98fp-3, -0x1.0b5c21e52a60ep-7, -0x1.995d5ac1a0e92p-11, -0x1.b7c400e2c03bdp-14),
};
static const ir_graded_pieces digamma_ratio = {0, &digamma_ratio_centres, &digamma_ratio_heads,
                                               &digamma_ratio_terms};

/* digamma(a) = log(a) - 1 / 2a + series(1 / a^2) / a^2, past the pieces. */
/* Relative error in exact arithmetic: 2^-19.3 in f32, 2^-47.3 in f64. */
static const ir_numbers digamma_series = {
    IR_LIST(-0x1.555536p-4, 0x1.0f103cp-7),
    IR_LIST(-0x1.5555555555534p-4, 0x1.1111110fe066dp-7, -0x1.04103a08e759dp-8, 0x1.1109888ec96aep-8,
            -0x1.ecc55e0bfae81p-8, 0x1.222dfdb0a8463p-6),
};

/* pi cot(pi f) = 1 / f + f (head + series(f^2)), for |f| up to 1/2. */
/* Relative error in exact arithmetic: 2^-27.4 in f32, 2^-56.1 in f64. */
static const ir_numbers cotangent_series = {
    IR_LIST(-0x1.f1fda4p-27, -0x1.15132ep1, -0x1.046caap1, -0x1.0186a6p1, -0x1.f1d656p0, -0x1.3b711ep1,
            -0x1.f1d87p-14, -0x1.842938p2),
    IR_LIST(-0x1.0f41ac9133737p-54, -0x1.151322ac7d851p1, -0x1.0470984c08617p1, -0x1.010b36afec0e5p1,
            -0x1.00412e17c3739p1, -0x1.001025408002cp1, -0x1.0003843258264p1, -0x1.000a799f06c14p1,
            -0x1.ff003eac2d7edp0, -0x1.04e5580dc28eep1, -0x1.ba44fc1ce8ef8p0, -0x1.b3f276dcbf93p1,
            0x1.949f8fbd12576p1, -0x1.de30f00078756p3, 0x1.26457ffd5a5e7p4, -0x1.26457ffdfa9cfp4),
};
static const ir_number cotangent_series_head = {-0x1.a51a66p1, -0x1.a51a6625307d3p1};

#endif
