/* Writes the view's first event as OpenTelemetry profiles. */
#pragma once

#include "analyze/view.h"
#include "base/output.h"

/*
 * The result is a ProfilesData message of opentelemetry.proto.profiles.v1development, as in release
 * 1.10 of the protocol. Its field numbers have changed from release to release.
 */
struct error *otlp_write(const struct view *view, struct output *output);
