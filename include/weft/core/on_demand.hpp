#pragma once

namespace weft::detail {

/// `template <class = OnDemand>` marks code that is a template only to save compile time.
///
/// A compiler instantiates all that a plain inline function uses, every container and algorithm,
/// in each file that includes it. A template costs that only where it is called. Calls look the
/// same; a plain function that calls such a template undoes the saving.
struct OnDemand;

}  // namespace weft::detail
