/** A fraud service: velocity checks, a settlement timeout, lookups by merchant and a leaderboard. Start at {@code Payments}. */
@NullMarked
package io.fluxstreams.samples.payments;

import org.jspecify.annotations.NullMarked;
