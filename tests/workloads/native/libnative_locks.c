/* The native half of NativeLocks.java. */

#include <jni.h>
#include <pthread.h>
#include <unistd.h>

#include "workload.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

OWN_FRAME static void want_the_lock(void)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    sink++;
}

JNIEXPORT void Java_NativeLocks_want(JNIEnv *jni, jclass class)
{
    (void)jni, (void)class;
    want_the_lock();
    sink++;
}

JNIEXPORT void Java_NativeLocks_hold(JNIEnv *jni, jclass class)
{
    (void)jni, (void)class;
    pthread_mutex_lock(&mutex);
    usleep(20000);
    pthread_mutex_unlock(&mutex);
    sink++;
}
