/** What {@code bin/flux-sql} does without a broker: checking scripts, and running them over given records. */
@NullMarked
package io.fluxstreams.sql.internal.command;

import org.jspecify.annotations.NullMarked;
