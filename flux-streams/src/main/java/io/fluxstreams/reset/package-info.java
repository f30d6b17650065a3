/**
 * Making a stopped application process its input again, from code or from the command line.
 */
@NullMarked
package io.fluxstreams.reset;

import org.jspecify.annotations.NullMarked;
