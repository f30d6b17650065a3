/** The command {@code bin/flux-sql}. */
@NullMarked
package io.fluxstreams.sql.internal.command;

import org.jspecify.annotations.NullMarked;
