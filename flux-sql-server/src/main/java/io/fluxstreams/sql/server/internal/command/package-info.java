/** The command {@code flux-sql}: its arguments, and starting what they ask for. */
@NullMarked
package io.fluxstreams.sql.server.internal.command;

import org.jspecify.annotations.NullMarked;
