/* The native half of Jni.java. */

#include <jni.h>

#include "workload.h"

OWN_FRAME static void native_spin(void)
{
    spin_steps(200);
}

JNIEXPORT jlong JNICALL Java_Jni_down(JNIEnv *env, jclass class, jint calls)
{
    static jmethodID callback;
    if (!callback)
        callback = (*env)->GetStaticMethodID(env, class, "callback", "(J)J");
    jlong value = 0;
    for (int i = 0; i < calls; i++) {
        native_spin();
        value = (*env)->CallStaticLongMethod(env, class, callback, value);
    }
    return value;
}
