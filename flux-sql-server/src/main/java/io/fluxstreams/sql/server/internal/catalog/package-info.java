/** The catalog is a log of statements in a topic. Each entry holds all that planning read, so every server that replays the log gets the same queries. */
@NullMarked
package io.fluxstreams.sql.server.internal.catalog;

import org.jspecify.annotations.NullMarked;
