#include "formats/jfr/read_names.h"

#include "base/memory.h"
#include "formats/late_symbols.h"
#include "model/class_names.h"

/* async-profiler and Datadog end the descriptor of code that is not Java's with this. */
#define NATIVE_DESCRIPTOR_END ")L;"
#define KERNEL_DESCRIPTOR "(Lk;)L;"

/* Our recordings say more of a method or a thread in a pool of their own, unless scrubbed. */
static bool find_details(struct jfr_pools *pools, struct jfr_class *class, uint64_t key,
                         struct jfr_object *details)
{
    if (!class || class->pool.count == 0)
        return false;
    const uint64_t *entry = jfr_pools_find(pools, class, key, TABLE_DETAILS);
    if (entry)
        jfr_pools_object_at(pools, class, (uint32_t)*entry, details);
    return entry != NULL;
}

static uint32_t convert_thread(struct jfr_pools *pools, const struct jfr_object *object,
                               uint64_t key)
{
    int64_t java_id = (int64_t)jfr_integer(object, FIELD_JAVA_THREAD_ID);
    struct thread thread = {
        .name = jfr_string(pools, object, FIELD_JAVA_NAME),
        .tid = jfr_integer(object, FIELD_OS_THREAD_ID),
        .java_id = java_id > 0 ? java_id : 0,
    };
    if (thread.name == 0)
        thread.name = jfr_string(pools, object, FIELD_OS_NAME);
    struct jfr_object process;
    if (find_details(pools, pools->process_class, key, &process)) {
        thread.command = jfr_string(pools, &process, FIELD_COMMAND);
        thread.pid = jfr_integer(&process, FIELD_PROCESS_ID);
    }
    return profile_intern_thread(pools->profile, &thread);
}

thread_id jfr_thread_in(struct jfr_pools *pools, const struct jfr_object *object,
                        enum jfr_field_name name)
{
    return jfr_convert(pools, object, name, TABLE_THREADS, convert_thread);
}

thread_id jfr_thread(struct jfr_pools *pools, const struct jfr_object *event)
{
    bool is_sampled = event->class->named[FIELD_SAMPLED_THREAD];
    return jfr_thread_in(pools, event, is_sampled ? FIELD_SAMPLED_THREAD : FIELD_EVENT_THREAD);
}

static uint32_t convert_class(struct jfr_pools *pools, const struct jfr_object *object,
                              uint64_t key)
{
    (void)key;
    return class_name_from_jvm(pools->profile, jfr_string(pools, object, FIELD_NAME));
}

string_id jfr_object_class(struct jfr_pools *pools, const struct jfr_object *event)
{
    return jfr_convert(pools, event, FIELD_OBJECT_CLASS, TABLE_STRINGS, convert_class);
}

static uint32_t convert_module(struct jfr_pools *pools, const struct jfr_object *object,
                               uint64_t key)
{
    (void)key;
    struct module module = {
        .path = jfr_string(pools, object, FIELD_PATH),
        .build_id = jfr_string(pools, object, FIELD_BUILD_ID),
    };
    return profile_intern_module(pools->profile, &module);
}

static void describe_our_function(struct jfr_pools *pools, const struct jfr_object *details,
                                  struct function *function)
{
    function->language = jfr_word_value(&JFR_LANGUAGES, jfr_text(pools, details, FIELD_LANGUAGE));
    function->class_name = jfr_string(pools, details, FIELD_CLASS_NAME);
    function->signature = jfr_string(pools, details, FIELD_SIGNATURE);
    function->source_file = jfr_string(pools, details, FIELD_SOURCE_FILE);
    function->module = jfr_convert(pools, details, FIELD_MODULE, TABLE_MODULES, convert_module);
    function->unnamed_address = jfr_integer(details, FIELD_UNNAMED_ADDRESS);
}

static bool is_in_brackets(struct text name)
{
    return text_starts_with(name, "[") && text_ends_with(name, "]");
}

static void describe_foreign_function(struct jfr_pools *pools, const struct jfr_object *method,
                                      struct function *function)
{
    string_id class_name = jfr_convert(pools, method, FIELD_TYPE, TABLE_STRINGS, convert_class);
    string_id signature = jfr_string(pools, method, FIELD_DESCRIPTOR);
    struct text descriptor = profile_text(pools->profile, signature);
    if (class_name != 0 && !text_ends_with(descriptor, NATIVE_DESCRIPTOR_END)) {
        function->language = LANGUAGE_JAVA;
        function->class_name = class_name;
        function->signature = signature;
    } else if (function->name == 0) {
        function->name = class_name;
    } else if (class_name == 0 && is_in_brackets(profile_text(pools->profile, function->name))) {
        function->language = LANGUAGE_MARKER;
    } else {
        bool is_kernel = text_equals(descriptor, KERNEL_DESCRIPTOR);
        function->language = is_kernel ? LANGUAGE_KERNEL : LANGUAGE_NATIVE;
        function->module = profile_intern_module(pools->profile, &(struct module){class_name, 0});
    }
}

/* The address is the function's start, so what is inlined there and its line say nothing. */
static function_id name_late(struct jfr_pools *pools, const struct function *function)
{
    if (!pools->symbolizer || function->unnamed_address == 0 || function->module == 0)
        return 0;
    struct symbol_module *module =
        late_symbols_module(pools->symbolizer, pools->profile, function->module);
    struct symbol_frames named =
        late_symbols_resolve(pools->symbolizer, pools->profile, module, function->unnamed_address);
    return named.count > 0 ? profile_frame(pools->profile, named.frames[0])->function : 0;
}

static uint32_t convert_method(struct jfr_pools *pools, const struct jfr_object *method,
                               uint64_t key)
{
    struct function function = {.name = jfr_string(pools, method, FIELD_NAME)};
    struct jfr_object details;
    if (find_details(pools, pools->function_class, key, &details))
        describe_our_function(pools, &details, &function);
    else
        describe_foreign_function(pools, method, &function);
    function_id named = name_late(pools, &function);
    return named ? named : profile_intern_function(pools->profile, &function);
}

static uint32_t position(const struct jfr_object *frame, enum jfr_field_name name)
{
    int32_t value = (int32_t)jfr_integer(frame, name);
    return value > 0 ? (uint32_t)value : 0;
}

frame_id jfr_frame(struct jfr_pools *pools, const struct jfr_object *object)
{
    struct frame frame = {
        .function = jfr_convert(pools, object, FIELD_METHOD, TABLE_FUNCTIONS, convert_method),
        .line = pools->drops_lines ? 0 : position(object, FIELD_LINE_NUMBER),
        .bci = pools->drops_lines ? 0 : position(object, FIELD_BYTECODE_INDEX),
    };
    if (frame.function == 0)
        return profile_marker(pools->profile, "[unknown]");

    struct jfr_object details;
    struct text type = text_of("");
    if (find_details(pools, pools->function_class, jfr_integer(object, FIELD_METHOD), &details))
        type = jfr_text(pools, &details, FIELD_FRAME_TYPE);
    if (type.length == 0)
        type = jfr_text(pools, object, FIELD_TYPE);
    frame.type = jfr_word_value(&JFR_FRAME_TYPES, type);
    return profile_intern_frame(pools->profile, &frame);
}

stack_id jfr_push_traced_method(struct jfr_pools *pools, const struct jfr_object *event,
                                stack_id caller)
{
    struct frame frame = {
        .function = jfr_convert(pools, event, FIELD_METHOD, TABLE_FUNCTIONS, convert_method),
        .type = FRAME_COMPILED,
    };
    if (frame.function == 0)
        return caller;
    return profile_push(pools->profile, caller, profile_intern_frame(pools->profile, &frame));
}

enum thread_state jfr_state_named(struct text name)
{
    /* Parts of the JDK's names, such as STATE_PARKED_TIMED, and of Datadog's. */
    static const struct {
        const char *part;
        enum thread_state state;
    } STATES[] = {
        {"RUNNABLE", STATE_RUNNING}, {"DEFAULT", STATE_RUNNING}, {"SLEEPING", STATE_SLEEPING},
        {"SYSCALL", STATE_SLEEPING}, {"BLOCKED", STATE_BLOCKED}, {"CONTENDED", STATE_BLOCKED},
        {"PARKED", STATE_PARKED},    {"WAIT", STATE_WAITING},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(STATES); i++)
        if (text_contains(name, STATES[i].part))
            return STATES[i].state;
    return jfr_word_value(&JFR_THREAD_STATES, name);
}
