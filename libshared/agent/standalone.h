/* An agent that was given options and no collector starts its own. */
#pragma once

enum standalone_result {
    STANDALONE_STARTED, /* `agent.invitation` is set */
    STANDALONE_NOT_ASKED,
    STANDALONE_FAILED, /* the cause has gone to standard error */
};

enum standalone_result standalone_start_collector(const char *options);
