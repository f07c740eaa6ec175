/* The pattern that the user types after "/", and the rows that match it. */
#ifndef BROWSE_SEARCH_H
#define BROWSE_SEARCH_H

#include "browse/browser.h"

void search_begin(struct browser *browser);

/* Takes a key while browser->is_typing. */
void search_type(struct browser *browser, int key);

/* As a page's `search`, on the present page or, if that has none, in the call tree. */
void search_go(struct browser *browser, int direction);

/* In a tree, the matches follow each other by falling cost, and open what hides them. */
void search_outline(struct browser *browser, int direction);
void search_source(struct browser *browser, int direction);

#endif
