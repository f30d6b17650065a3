/**
 * The routes with which clients read a table: lookups, scans and event streams. Not API. A request arrives here already
 * authorized, with a {@code Visibility}. Of this module's packages it uses only {@code http}.
 */
@NullMarked
package io.fluxstreams.query.internal.table;

import org.jspecify.annotations.NullMarked;
