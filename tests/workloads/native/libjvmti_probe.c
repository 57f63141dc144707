/* The native half of CrossCheck.java. Prints "NAME;Class.method:line@bci;...", outermost first. */

#include <jvmti.h>
#include <string.h>

#include "workload.h"

#define MAX_FRAMES 1024

static jvmtiEnv *jvmti;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved)
{
    (void)reserved;
    jvmtiCapabilities capabilities = {.can_get_line_numbers = 1};
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0);
    require((*jvmti)->AddCapabilities(jvmti, &capabilities) == 0, "JVMTI gives line numbers");
    return JNI_VERSION_1_6;
}

static int line_of(jvmtiFrameInfo frame)
{
    jint count = 0;
    jvmtiLineNumberEntry *table = NULL;
    jvmtiLineNumberEntry best = {.start_location = -1};
    (*jvmti)->GetLineNumberTable(jvmti, frame.method, &count, &table);
    for (int i = 0; i < count; i++) {
        if (table[i].start_location <= frame.location &&
            table[i].start_location > best.start_location)
            best = table[i];
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)table);
    return best.line_number;
}

static void print_frame(jvmtiFrameInfo frame)
{
    jclass class;
    char *descriptor, *name;
    (*jvmti)->GetMethodDeclaringClass(jvmti, frame.method, &class);
    (*jvmti)->GetClassSignature(jvmti, class, &descriptor, NULL);
    (*jvmti)->GetMethodName(jvmti, frame.method, &name, NULL, NULL);
    /* "Lpkg/Name;", with a dot and an address after the name of a hidden class. */
    printf(";%.*s.%s:%d@%d", (int)strcspn(descriptor + 1, ".;"), descriptor + 1, name,
           line_of(frame), frame.location < 0 ? 0 : (int)frame.location);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)descriptor);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
}

JNIEXPORT void JNICALL Java_CrossCheck_probe(JNIEnv *env, jclass class, jstring name)
{
    (void)class;
    static jvmtiFrameInfo frames[MAX_FRAMES];
    jint count = 0;
    (*jvmti)->GetStackTrace(jvmti, NULL, 0, MAX_FRAMES, frames, &count);

    const char *text = (*env)->GetStringUTFChars(env, name, NULL);
    printf("%s", text);
    (*env)->ReleaseStringUTFChars(env, name, text);
    while (count-- > 0)
        print_frame(frames[count]);
    printf("\n");
    fflush(stdout);
    spin_for(0.002);
}
