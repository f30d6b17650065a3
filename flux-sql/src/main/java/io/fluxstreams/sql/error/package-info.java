/** What is thrown when a statement is wrong. */
@NullMarked
package io.fluxstreams.sql.error;

import org.jspecify.annotations.NullMarked;
