#include "control.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define BACKLOG 16
#define REQUEST_PATIENCE_MICROSECONDS 200000
#define REPLY_PATIENCE_SECONDS 120

/* A reply, with room for one descriptor beside it. */
struct envelope {
    struct iovec body;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void envelope_init(struct envelope *envelope, const struct control_reply *reply)
{
    *envelope = (struct envelope){.body = {(void *)reply, sizeof(*reply)}};
    envelope->message.msg_iov = &envelope->body;
    envelope->message.msg_iovlen = 1;
    envelope->message.msg_control = envelope->control;
    envelope->message.msg_controllen = sizeof(envelope->control);
}

static socklen_t address_of(const struct target *target, struct sockaddr_un *address)
{
    struct wire_invitation named;
    snprintf(named.address, sizeof(named.address), "@prof-control-%d-%" PRIu64, target->inner_pid,
             target->start_time);
    return wire_socket_address(&named, address);
}

static bool is_trusted(const struct target *target, int socket)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == target->uid || peer.uid == geteuid());
}

struct error *control_listen(const struct target *target, int *listening)
{
    struct sockaddr_un address;
    socklen_t length = address_of(target, &address);
    *listening = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bind(*listening, (struct sockaddr *)&address, length) == 0 &&
        listen(*listening, BACKLOG) == 0)
        return NULL;
    struct error *error = error_from_errno(
        errno, "cannot open the socket that controls the recording of process %d", target->pid);
    close(*listening);
    *listening = -1;
    return error;
}

int control_accept(const struct target *target, int listening, enum control_request *request)
{
    int caller = accept4(listening, NULL, NULL, SOCK_CLOEXEC);
    if (caller < 0)
        return -1;
    struct timeval patience = {.tv_usec = REQUEST_PATIENCE_MICROSECONDS};
    setsockopt(caller, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    char letter;
    if (is_trusted(target, caller) && recv(caller, &letter, 1, 0) == 1) {
        *request = (enum control_request)letter;
        return caller;
    }
    close(caller);
    return -1;
}

void control_answer(int caller, const struct control_reply *reply, int samples)
{
    struct envelope envelope;
    envelope_init(&envelope, reply);
    struct cmsghdr *control = (struct cmsghdr *)envelope.control;
    *control = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(control), &samples, sizeof(int));
    if (samples < 0)
        envelope.message.msg_controllen = 0;
    sendmsg(caller, &envelope.message, MSG_NOSIGNAL | MSG_DONTWAIT);
    close(caller);
}

static struct error *receive_reply(const struct target *target, int server,
                                   struct control_reply *reply, int *samples)
{
    struct envelope envelope;
    envelope_init(&envelope, reply);
    ssize_t size = recvmsg(server, &envelope.message, MSG_CMSG_CLOEXEC);
    if (size < 0 && errno == EAGAIN)
        return error_create("the recording of process %d does not answer; its output may be stuck",
                            target->pid);
    if (size <= 0)
        return error_create(
            "the recording of process %d hung up; only root and the process's owner may control it",
            target->pid);
    if (size != sizeof(*reply) || reply->version != CONTROL_VERSION)
        return error_create("process %d is recorded by another version of prof; use that version",
                            target->pid);

    reply->destination[CONTROL_TEXT_SIZE - 1] = reply->failure[CONTROL_TEXT_SIZE - 1] = '\0';
    const struct cmsghdr *control = CMSG_FIRSTHDR(&envelope.message);
    if (control && control->cmsg_type == SCM_RIGHTS)
        memcpy(samples, CMSG_DATA(control), sizeof(int));
    return NULL;
}

struct error *control_ask(const struct target *target, enum control_request request,
                          struct control_reply *reply, int *samples)
{
    *samples = -1;
    struct sockaddr_un address;
    socklen_t length = address_of(target, &address);
    int server = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = REPLY_PATIENCE_SECONDS};
    setsockopt(server, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));

    struct error *error;
    if (connect(server, (struct sockaddr *)&address, length) != 0) {
        error = error_from_errno(errno, "cannot reach a recording of process %d", target->pid);
    } else if (!is_trusted(target, server)) {
        error = error_create("another user holds the socket that controls recordings of process %d",
                             target->pid);
    } else {
        send(server, &(char){(char)request}, 1, MSG_NOSIGNAL);
        error = receive_reply(target, server, reply, samples);
    }
    close(server);
    return error;
}
