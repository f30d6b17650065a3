/**
 * What can go wrong, and the policy that decides what becomes of a record that fails.
 */
@NullMarked
package io.fluxstreams.error;

import org.jspecify.annotations.NullMarked;
