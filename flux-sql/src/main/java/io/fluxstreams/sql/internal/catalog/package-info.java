/** What statements have declared: streams, tables and types, and how their records are laid out on topics. */
@NullMarked
package io.fluxstreams.sql.internal.catalog;

import org.jspecify.annotations.NullMarked;
