/* What perf says about a recording, beside the kernel's records. */
#pragma once

#include "perf/session.h"

enum perf_feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_OS_RELEASE = 4,
    FEATURE_EVENT_DESCRIPTIONS = 12,
    FEATURE_FOLDER = 24,
};

bool perf_feature_is_read(uint64_t feature);

/* Returns false if the content is damaged. Features that we have no use for are passed over. */
bool perf_feature_read(struct perf_session *session, uint64_t feature, struct text content);
bool perf_build_id_read(struct perf_session *session, struct text record);

/* Older versions of the structure are shorter, and newer ones longer. */
struct perf_event_attr perf_attributes_from(struct text bytes);
