// Lists the loaded contacts for the host.
//!include impacts/record

struct LoadedContact {
    // Of the second body.
    place: Place,
    normal: vec3f,
    // The manifold and the contact's number in it, which give an order that repeats.
    manifold: u32,
    impulse: vec3f,
    number: u32,
    // From each centre of mass, or from a wall body's origin.
    first_lever: vec3f,
    // The handle of the first body, or the group of the wall's.
    first: u32,
    second_lever: vec3f,
    second: u32,
    // The surface and its feature, or NONE.
    wall: vec2u,
}

// What does not fit is only counted.
var<storage, read_write> loaded_contacts: array<LoadedContact>;

fn list_contact(slots: vec2u, view: ContactView, manifold: u32, number: u32) {
    if all(view.impulse == vec3f(0.0)) {
        return;
    }
    let place = places[slots.y];
    var contact = LoadedContact(
        place, view.normal, manifold, view.impulse, number, view.wall_lever, view.first_group,
        view.second_arm * place.radius, handles[slots.y], view.wall,
    );
    if slots.x != WALLS {
        contact.first_lever = view.first_arm * places[slots.x].radius;
        contact.first = handles[slots.x];
    }
    let index = atomicAdd(&counters.listed, 1u);
    if index < arrayLength(&loaded_contacts) {
        loaded_contacts[index] = contact;
    }
}

// For the manifolds from `first` on.
@compute @workgroup_size(WORKGROUP)
fn list_contacts(thread: Thread) {
    if index_of(thread) >= stage.count {
        return;
    }
    let manifold = stage.first + index_of(thread);
    let slots = slots_of(manifold);
    for (var number = 0u; number < contacts_in(manifold); number++) {
        list_contact(slots, view_of(manifold, slots, number), manifold, number);
    }
}

@compute @workgroup_size(WORKGROUP)
fn list_blows(thread: Thread) {
    if index_of(thread) < stage.count {
        let blow = blows[index_of(thread)];
        list_contact(blow.slots, blow.view, blow.manifold, blow.number);
    }
}
