/* Collects the candidates for cases during a read, and stores those that deserve it. */
#ifndef SONDE_ARCHIVE_KEEPER_H
#define SONDE_ARCHIVE_KEEPER_H

#include "history/cases.h"
#include "read/catalog.h"

typedef struct {
	case_row row;
	/* Of a snapshot, with copies of all that it refers to. A heap's has nothing else. */
	profile_retention *snapshot;
} candidate;

typedef ARRAY(candidate) candidate_list;

/* Set the first two, and zero the rest. */
typedef struct {
	database *db;
	case_names names; /* its profile is the read's, and verbatim */
	candidate_list requests, snapshots;
	size_t requests_after_sifting, snapshots_after_sifting;
} keeper;

void keeper_offer_request(keeper *to, const profile_request *request);
void keeper_offer_heap(keeper *to, const profile_heap *heap);
void keeper_offer_retention(keeper *to, const profile_retention *retention);
/* Reads the chosen requests again, whole, from the catalog. Frees the rest. */
void keeper_store(keeper *of, const catalog *spool);

#endif
