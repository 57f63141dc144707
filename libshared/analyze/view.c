#include "analyze/view.h"

#include "model/spelling.h"

const char *view_frame_suffix(const struct view *view, frame_id frame)
{
    const char *suffix = spelling_suffix(FRAME_KERNEL);
    bool is_kernel = view_frame_is_kernel(view, frame);
    return is_kernel && !text_ends_with(view_frame_name(view, frame), suffix) ? suffix : "";
}

int view_compare_frames(const void *left, const void *right, void *view)
{
    frame_id one = *(const frame_id *)left;
    frame_id other = *(const frame_id *)right;
    int order = text_compare(view_frame_name(view, one), view_frame_name(view, other));
    return order ? order : view_frame_is_kernel(view, one) - view_frame_is_kernel(view, other);
}

size_t view_row_limit(const struct view *view, size_t usual)
{
    if (view->style.top > 0)
        return view->style.top;
    return view->style.top == 0 || view->style.percent_limit >= 0 ? SIZE_MAX : usual;
}
