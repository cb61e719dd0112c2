// Gradients against finite differences and closed forms.

#include "gradients/closed_forms.hpp"
#include "gradients/differences.hpp"
#include "gradients/imported.hpp"
