#include "collect/listener.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <unistd.h>

/* Marks a descriptor that listens, where a caller has its slot. */
#define LISTENING (1ULL << 32)
#define NAME_LENGTH 16

static bool invent_letters(char *letters, size_t count)
{
    if (getentropy(letters, count) != 0)
        return false;
    for (size_t i = 0; i < count; i++)
        letters[i] = "0123456789abcdef"[letters[i] & 15];
    return true;
}

static bool invent_invitation(struct wire_invitation *invitation)
{
    char *name = stpcpy(invitation->address, LISTENER_ADDRESS_PREFIX);
    return invent_letters(invitation->secret, WIRE_SECRET_LENGTH) &&
           invent_letters(name, NAME_LENGTH);
}

static bool watch(struct listener *listener, int socket, size_t slot)
{
    struct epoll_event event = {.events = EPOLLIN, .data.u64 = slot};
    return epoll_ctl(listener->events, EPOLL_CTL_ADD, socket, &event) == 0;
}

bool listener_watch(struct listener *listener, int socket)
{
    return watch(listener, socket, LISTENING | socket);
}

static bool start_listening(struct listener *listener)
{
    struct sockaddr_un address;
    socklen_t length = wire_socket_address(&listener->invitation, &address);
    return listener->socket >= 0 &&
           bind(listener->socket, (struct sockaddr *)&address, length) == 0 &&
           listen(listener->socket, SOMAXCONN) == 0 && listener_watch(listener, listener->socket);
}

struct error *listener_open(struct listener *listener)
{
    *listener = (struct listener){
        .events = epoll_create1(EPOLL_CLOEXEC),
        .socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
    };
    memset(listener->callers, -1, sizeof(listener->callers));
    if (invent_invitation(&listener->invitation) && start_listening(listener))
        return NULL;
    struct error *error = error_from_errno(errno, "cannot open a socket for the agent");
    listener_close(listener);
    return error;
}

static void close_if_open(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

void listener_close(struct listener *listener)
{
    for (size_t slot = 0; slot < LISTENER_MAX_CALLERS; slot++)
        close_if_open(&listener->callers[slot]);
    close_if_open(&listener->socket);
    close_if_open(&listener->events);
}

static bool accept_caller(struct listener *listener, int socket)
{
    size_t slot = listener->next_caller++ % LISTENER_MAX_CALLERS;
    close_if_open(&listener->callers[slot]);
    listener->callers[slot] = accept4(socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    return listener->callers[slot] >= 0 && watch(listener, listener->callers[slot], slot);
}

static bool read_hello(const struct listener *listener, struct applicant *applicant)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    if (recv(applicant->socket, &applicant->hello, sizeof(applicant->hello), 0) !=
            sizeof(applicant->hello) ||
        getsockopt(applicant->socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    applicant->pid = peer.pid;
    return peer.pid > 0 && applicant->hello.version == WIRE_VERSION &&
           memcmp(applicant->hello.secret, listener->invitation.secret, WIRE_SECRET_LENGTH) == 0;
}

bool listener_next(struct listener *listener, struct applicant *applicant)
{
    /* The bound keeps a flood of strangers from starving the lanes. */
    struct epoll_event event;
    for (int round = 0;
         round < LISTENER_MAX_CALLERS && epoll_wait(listener->events, &event, 1, 0) == 1; round++) {
        if (event.data.u64 & LISTENING) {
            if (!accept_caller(listener, (int)event.data.u64))
                return false;
            continue;
        }
        applicant->socket = listener->callers[event.data.u64];
        listener->callers[event.data.u64] = -1;
        if (read_hello(listener, applicant))
            return true;
        close(applicant->socket);
    }
    return false;
}
