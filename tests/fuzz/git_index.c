/* Any bytes are read within bounds. The seed of a split index finds its shared part beside it. */
#include "launcher/inspect/index_format.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add_length(void *context, const struct git_index_entry *entry)
{
    *(size_t *)context += strlen(entry->path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t total = 0;
    struct git_index_reader reader = {"tests/fuzz/git_index", GIT_SHA1_SIZE, add_length, &total};
    bool short_hash = git_index_parse(&reader, data, size);
    reader.hash_size = GIT_SHA256_SIZE;
    if ((git_index_parse(&reader, data, size) || short_hash) && memcmp(data, "DIRC", 4) != 0)
        abort();
    return 0;
}
