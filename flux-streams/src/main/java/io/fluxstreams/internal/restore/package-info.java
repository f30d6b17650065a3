/** Local stores, and how they are brought up to date from their changelogs. Not API. */
@NullMarked
package io.fluxstreams.internal.restore;

import org.jspecify.annotations.NullMarked;
