/* What the flame graph page needs to tell change from noise, however the user reshapes it. */
#pragma once

#include "analyze/view.h"
#include "render/packer.h"

/* `row_places` gives each of the view's rows its index among the page's `row_count`. */
void diff_pack_noise(const struct view *view, const uint32_t *row_places, size_t row_count,
                     struct packer *packer);
