#pragma once

namespace weft::detail {

/// `template <class = OnDemand>` marks code that is a template only to save compile time.
///
/// A compiler instantiates all that a plain inline function uses, every container and algorithm,
/// in each file that includes it. A template costs that only where it is called. Calls look the
/// same; a plain function that calls such a template undoes the saving.
///
/// It also lets `weft::compiled` instantiate the function once, and declare it `extern` elsewhere.
struct OnDemand;

template <class T, class...>
struct DeferredType {
    using type = T;
};

/// `T`, but unknown until the enclosing template is instantiated with `Parameters`. Without it, a
/// call there that returns `auto` and depends on no parameter is instantiated while it is parsed.
template <class T, class... Parameters>
using Deferred = typename DeferredType<T, Parameters...>::type;

}  // namespace weft::detail
