/* The report of hpc-diff. It borrows all that it is given. */
#ifndef REPORT_CHANGES_H
#define REPORT_CHANGES_H

#include "analysis/compare/comparison.h"
#include "report/table.h"

/* For people: as text, or as Markdown. */
void report_changes(struct printer *printer, const struct comparison *comparison,
                    const struct comparison_request *request, bool is_markdown);

/* As CSV or JSON, according to the printer. */
void report_changes_as_data(struct printer *printer, const struct comparison *comparison,
                            const struct comparison_request *request);

/* Says on standard error what would decide, for a user who does not see the text. */
void warn_that_it_cannot_tell(const struct comparison *comparison);

/* The offset of a member of struct difference within struct change. */
#define CHANGE_OFFSET(part, member)                                                                \
    (offsetof(struct change, parts) + (size_t)(part) * sizeof(struct difference) +                 \
     offsetof(struct difference, member))

#endif
