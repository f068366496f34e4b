#include "spank/collector/exchange/mailbox.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/sockets.h"
#include "spank/collector/spool/spool.h"
#include "spank/protocol/message.h"
#include "spank/system/log.h"
#include "spank/system/loop.h"

/* slurmd writes a message at once, but the job's user can connect too. */
#define SENDER_WAIT_S 5.0
#define SENDERS_MAX 64

/* slurmd puts this in front, in network order. Only the kernel's word on the
 * sender counts, since anyone who connects can write any uid here.
 */
struct frame_header {
    uint32_t uid;
    uint32_t size;
};

struct sender {
    struct mailbox *mailbox;
    struct loop_source source; /* its fd is -1 if the slot is free */
    bool is_trusted;
    double deadline_time_s;
    struct records content; /* with the header */
};

struct mailbox {
    struct spool directory;
    char name[NAME_MAX + 1];
    ino_t inode;
    uid_t uid;
    size_t bytes_max;
    struct loop_source source;
    bool is_listening;
    struct sender senders[SENDERS_MAX];
};

static void drop(struct sender *sender)
{
    loop_remove(&sender->source);
    close(sender->source.fd);
    sender->source.fd = -1;
    records_release(&sender->content);
}

/* The size of the whole frame, as far as it is known yet. */
static size_t frame_size(const struct sender *sender)
{
    struct frame_header header;

    if (sender->content.size < sizeof(header))
        return sizeof(header);
    memcpy(&header, sender->content.data, sizeof(header));
    return sizeof(header) + ntohl(header.size);
}

static bool is_whole(const struct sender *sender)
{
    return sender->content.size == frame_size(sender);
}

static void on_data(void *context)
{
    struct sender *sender = context;
    size_t limit = sender->is_trusted ? sender->mailbox->bytes_max
                                      : sizeof(struct message);
    char chunk[1 << 16];

    while (!is_whole(sender)) {
        size_t wanted = frame_size(sender) - sender->content.size;
        ssize_t count = read(sender->source.fd, chunk,
                             wanted < sizeof(chunk) ? wanted : sizeof(chunk));

        if (count < 0 && errno == EAGAIN)
            return;
        if (count > 0)
            records_add_bytes(&sender->content, chunk, (size_t)count);
        if (frame_size(sender) > limit)
            log_line(LOG_WARNING,
                     "refused a message of %zu bytes: the limit is %zu",
                     frame_size(sender), limit);
        if (count <= 0 || sender->content.failed
            || frame_size(sender) > limit) {
            drop(sender);
            return;
        }
    }
}

/* The first slot is kept for root, so that the user cannot crowd out parts. */
static struct sender *find_free_slot(struct mailbox *mailbox, bool is_trusted)
{
    for (size_t i = !is_trusted; i < (is_trusted ? 1 : SENDERS_MAX); i++)
        if (mailbox->senders[i].source.fd < 0)
            return &mailbox->senders[i];
    return NULL;
}

static void on_connection(void *context)
{
    struct mailbox *mailbox = context;
    int fd =
        accept4(mailbox->source.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    struct ucred peer = {.uid = (uid_t)-1};
    socklen_t size = sizeof(peer);
    struct sender *sender = NULL;

    if (fd < 0)
        return;
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    if (peer.uid == geteuid() || peer.uid == mailbox->uid)
        sender = find_free_slot(mailbox, peer.uid == geteuid());
    if (!sender) {
        close(fd);
        return;
    }
    *sender = (struct sender){
        .mailbox = mailbox,
        .source = {fd, on_data, sender},
        .is_trusted = peer.uid == geteuid(),
        .deadline_time_s = clock_now_s() + SENDER_WAIT_S,
    };
    if (loop_add(&sender->source) < 0)
        drop(sender);
}

static int listen_at(struct mailbox *mailbox, const char *directory,
                     struct jm_error *error)
{
    struct stat file;
    int dir_fd;

    if (spool_open(&mailbox->directory, directory, true, error) < 0)
        return -1;
    dir_fd = mailbox->directory.base_fd;
    mailbox->source.fd =
        sockets_listen(dir_fd, mailbox->name, SOCK_STREAM, mailbox->uid);
    if (mailbox->source.fd < 0 || fstatat(dir_fd, mailbox->name, &file, 0) < 0)
        return jm_fail(error, "cannot make a socket in %s: %s", directory,
                       strerror(errno));
    mailbox->inode = file.st_ino;
    return 0;
}

struct mailbox *mailbox_open(const char *directory, const char *name, uid_t uid,
                             size_t bytes_max, struct jm_error *error)
{
    struct mailbox *mailbox = calloc(1, sizeof(*mailbox));

    if (!mailbox) {
        jm_fail(error, "cannot make a mailbox: %s", strerror(errno));
        return NULL;
    }
    snprintf(mailbox->name, sizeof(mailbox->name), "%s", name);
    mailbox->uid = uid;
    mailbox->bytes_max = bytes_max;
    mailbox->source = (struct loop_source){-1, on_connection, mailbox};
    for (size_t i = 0; i < SENDERS_MAX; i++)
        mailbox->senders[i].source.fd = -1;
    if (listen_at(mailbox, directory, error) < 0) {
        mailbox_close(mailbox);
        return NULL;
    }
    return mailbox;
}

void mailbox_close(struct mailbox *mailbox)
{
    struct stat file;

    if (!mailbox)
        return;
    for (size_t i = 0; i < SENDERS_MAX; i++)
        if (mailbox->senders[i].source.fd >= 0)
            drop(&mailbox->senders[i]);
    if (mailbox->source.fd >= 0) {
        /* A later job with the same id may have taken the name. */
        if (fstatat(mailbox->directory.base_fd, mailbox->name, &file, 0) == 0
            && file.st_ino == mailbox->inode)
            unlinkat(mailbox->directory.base_fd, mailbox->name, 0);
        loop_remove(&mailbox->source);
        close(mailbox->source.fd);
    }
    spool_close(&mailbox->directory);
    free(mailbox);
}

void mailbox_advance(struct mailbox *mailbox, bool paused)
{
    bool listens;

    for (size_t i = 0; i < SENDERS_MAX; i++) {
        struct sender *sender = &mailbox->senders[i];

        if (sender->source.fd >= 0 && loop_is_due(sender->deadline_time_s))
            drop(sender);
    }
    /* Root's messages can be large, so they are read one at a time. */
    listens = !paused && find_free_slot(mailbox, true);
    if (listens && !mailbox->is_listening)
        loop_add(&mailbox->source);
    else if (!listens && mailbox->is_listening)
        loop_remove(&mailbox->source);
    mailbox->is_listening = listens;
}

bool mailbox_take(struct mailbox *mailbox, struct records *content,
                  bool *is_trusted)
{
    const size_t header_size = sizeof(struct frame_header);

    for (size_t i = 0; i < SENDERS_MAX; i++) {
        struct sender *sender = &mailbox->senders[i];

        if (sender->source.fd < 0 || !is_whole(sender))
            continue;
        *content = sender->content;
        content->size -= header_size;
        memmove(content->data, content->data + header_size, content->size);
        *is_trusted = sender->is_trusted;
        sender->content = (struct records){0};
        drop(sender);
        return true;
    }
    return false;
}
