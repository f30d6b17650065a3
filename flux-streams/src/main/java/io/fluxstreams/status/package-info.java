/**
 * What a running application reports about itself.
 */
@NullMarked
package io.fluxstreams.status;

import org.jspecify.annotations.NullMarked;
