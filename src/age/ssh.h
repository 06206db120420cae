// OpenSSH's formats for ed25519 keys, and their conversion to X25519.
#ifndef PFZ_AGE_SSH_H
#define PFZ_AGE_SSH_H

#include "age/wrap.h"

#define PFZ_SSH_ED25519 "ssh-ed25519"
#define PFZ_SSH_BEGIN "-----BEGIN OPENSSH PRIVATE KEY-----"
#define PFZ_SSH_END "-----END OPENSSH PRIVATE KEY-----"

// `text` is the word that follows "ssh-ed25519" in a .pub file.
bool pfz_ssh_parse_public(struct cursor text, struct pfz_public_key *key);

enum pfz_ssh_secret {
	PFZ_SSH_DAMAGED,
	PFZ_SSH_USABLE,
	PFZ_SSH_PROTECTED, // ed25519 under a passphrase: only the public half is set
	PFZ_SSH_RSA,
	PFZ_SSH_OTHER_TYPE, // one that age has no use for
};

// `file` is the decoded text between the BEGIN and END lines.
enum pfz_ssh_secret pfz_ssh_parse_secret(struct cursor file, struct pfz_secret_key *key);

#endif
