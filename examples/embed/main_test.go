package main

// Two stops make the color 4, 1/2 and 0, which Reinhard's curve brings to 4/5, 1/3 and 0.
func Example() {
	main()
	// Output: on screen: [231 156 0 255]
}
