#include "analyze/view.h"

#include "model/spelling.h"

const char *view_frame_suffix(const struct view *view, frame_id frame)
{
    const char *suffix = spelling_suffix(FRAME_KERNEL);
    bool is_kernel = profile_frame(view->profile, frame)->type == FRAME_KERNEL;
    return is_kernel && !text_ends_with(view_frame_name(view, frame), suffix) ? suffix : "";
}

size_t view_row_limit(const struct view *view, size_t usual)
{
    if (view->style.top > 0)
        return view->style.top;
    return view->style.top == 0 || view->style.percent_limit >= 0 ? SIZE_MAX : usual;
}
