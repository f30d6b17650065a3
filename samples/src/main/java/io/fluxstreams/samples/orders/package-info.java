/**
 * A WebFlux service on the Spring Boot starter. Orders are priced over HTTP, joined to their customers and rolled up,
 * and a page shows the figures as they move. Start at {@link io.fluxstreams.samples.orders.OrderTopology}.
 */
@NullMarked
package io.fluxstreams.samples.orders;

import org.jspecify.annotations.NullMarked;
