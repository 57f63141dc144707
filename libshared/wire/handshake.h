/*
 * How an agent gets its shared memory. It connects to the collector's abstract socket and sends a
 * hello; the answer carries a sealed memfd, or none if this process is not wanted. The socket is
 * then closed, so the target holds no descriptor for it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "wire/shared.h"

/* Changes with anything in wire/. */
#define WIRE_VERSION 1

/* Holds an invitation: the socket's name, then the secret. */
#define WIRE_INVITATION_VARIABLE "PROF_COLLECTOR"
#define WIRE_NAME_LENGTH 16
#define WIRE_SECRET_LENGTH 32

/* Anyone can list abstract sockets, so it is the secret that admits a process. */
struct wire_invitation {
    char name[WIRE_NAME_LENGTH];
    char secret[WIRE_SECRET_LENGTH];
};

enum wire_arrival {
    WIRE_AFTER_EXEC,
    WIRE_AFTER_FORK,
};

struct wire_hello {
    uint32_t version;
    int32_t pid; /* as the target sees it */
    uint32_t arrival;
    char secret[WIRE_SECRET_LENGTH];
};

/* Returns the address's length. */
socklen_t wire_socket_address(const struct wire_invitation *invitation,
                              struct sockaddr_un *address);

/* The agent's side. Signal-safe, and gives up within a second. Returns NULL if not admitted. */
struct wire_header *wire_join(const struct wire_invitation *invitation, enum wire_arrival arrival);

/* The collector's side. */
bool wire_send_memory(int socket, int memory_descriptor, uint64_t size);
