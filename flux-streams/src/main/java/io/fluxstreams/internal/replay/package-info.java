/**
 * Lists dead letters, and keeps track of their replays.
 *
 * <p>To replay a letter is to copy it into the application's replay topic as a request. Every instance follows that
 * topic and offers the open requests to its tasks. The task that reads the letter's input processes it, and writes its
 * answer to the same topic in the same transaction. So a letter is replayed once, however often it is requested.
 */
@NullMarked
package io.fluxstreams.internal.replay;

import org.jspecify.annotations.NullMarked;
