// What many programs use, so that one precompiled header serves all.
#pragma once

// Clang does not read the precompiled header, and would only parse more.
#ifndef __clang__
#include "ks/detail/lanes.h"
#include "ks/detail/math/cos.h"
#include "ks/detail/math/erf.h"
#include "ks/detail/math/erfc.h"
#include "ks/detail/math/exp.h"
#include "ks/detail/math/expm1.h"
#include "ks/detail/math/log.h"
#include "ks/detail/math/log1p.h"
#include "ks/detail/math/sigmoid.h"
#include "ks/detail/math/sigmoid_slope.h"
#include "ks/detail/math/sin.h"
#include "ks/detail/math/softplus.h"
#include "ks/detail/math/tanh.h"
#include "ks/detail/products.h"
#include "ks/detail/rounded.h"
#include "ks/detail/staging.h"
#include "ks/detail/threads.h"
#include "ks/detail/turns.h"
#endif
